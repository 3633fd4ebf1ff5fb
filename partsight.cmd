@echo off
rem Runs partsight on Windows, and installs it into .venv first if need be. With no arguments it opens the workbench.
setlocal
set "source=%~dp0"
set "python=%source%.venv\Scripts\python.exe"
set "installed=%source%.venv\installed.toml"

if not exist "%python%" py -3 -m venv "%source%.venv" 2>nul
if not exist "%python%" python -m venv "%source%.venv"
if not exist "%python%" goto no_python
if not exist "%installed%" goto install
"%python%" -c "import filecmp, sys; sys.exit(not filecmp.cmp(*sys.argv[1:]))" "%source%pyproject.toml" "%installed%"
if not errorlevel 1 goto run

:install
echo Installing partsight. This takes a few minutes. 1>&2
if exist "%source%wheels" "%python%" -m pip install --quiet --upgrade --no-compile --no-index --find-links "%source%wheels" "partsight[web,opcua]"
if not exist "%source%wheels" "%python%" -m pip install --quiet --no-compile --editable "%source%.[web,opcua]"
if errorlevel 1 goto failed
copy /y "%source%pyproject.toml" "%installed%" >nul

:run
if "%~1"=="" goto workbench
"%python%" -m partsight %*
exit /b %errorlevel%

:workbench
"%python%" -m partsight serve
if errorlevel 1 goto failed
exit /b 0

:no_python
echo partsight needs Python 3.11 or later, for 64 bits. Install it from python.org, and run this again. 1>&2

:failed
rem After a double click the window would close before its message is read.
if "%~1"=="" pause
exit /b 2
