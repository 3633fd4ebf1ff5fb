"""From the command line to an exit status, with no traceback for what the user can put right."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from partsight.cli._console import BAD_INPUT, DONE, INTERRUPTED, say
from partsight.commands.table import COMMANDS, GROUPS
from partsight.core.version import __version__

_SERVICES = {
    "demo": "Run on generated samples, and say where the pictures are.",
    "serve": "Open the workbench in the browser, and its HTTP interface. This needs the extra `web`.",
    "station": "Inspect a camera's frame at each trigger, from a PLC, HTTP, a key, or a part that comes to rest.",
    "watch": "Process each file that a camera or scanner drops into a folder, until stopped.",
}


def _application(arguments: Sequence[str]) -> App:
    """The tree of commands. Only the one that these arguments name gets its options, as that imports its module."""
    app = App(
        name="partsight",
        help="Machine vision for metal workpieces. Start with `partsight demo`.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    groups = {"": app} | {name: App(name=name, help=summary) for name, summary in GROUPS.items()}
    summaries = _SERVICES | {name: row.summary for name, row in COMMANDS.items()}
    for rank, (name, summary) in enumerate(summaries.items()):
        group, _, word = name.rpartition(" ")
        if list(arguments[: len(name.split())]) != name.split():
            groups[group].command(App(name=word, help=summary, sort_key=rank))
        elif name in COMMANDS:
            from partsight.cli._commands import function_for

            groups[group].command(function_for(name), name=word)
        else:
            from partsight.cli import _services

            groups[group].command(getattr(_services, name), name=word)
    for name in GROUPS:
        app.command(groups[name])
    return app


def _report(problem: CycloptsError | KeyboardInterrupt, arguments: Sequence[str]) -> None:
    from pydantic import ValidationError

    from partsight.cli._reporter import Reporter, reporting_in
    from partsight.core.reasons import Reason, together
    from partsight.core.settings import problems

    reporter = Reporter(reporting_in(arguments))
    if isinstance(problem, KeyboardInterrupt):
        reporter.say(*problem.args or [Reason("line-interrupted")], error=True)
        return
    message = " ".join(str(problem).splitlines())
    if isinstance(problem.__cause__, ValidationError):
        reason = together(problems(problem.__cause__))
    elif isinstance(problem, UnusedCliTokensError):
        reason = Reason("value-with-spaces", message=message)
    else:
        reason = Reason("wrong-usage", message=message)
    reporter.stopped([], reason)
    reporter.say(Reason("line-see-help", command=" ".join([*(problem.command_chain or ()), "--help"])), error=True)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return int(_application(arguments)(arguments, exit_on_error=False, print_error=False) or DONE)
    except CycloptsError as error:
        _report(error, arguments)
        return BAD_INPUT
    except ImportError as error:  # a command's libraries load before anything can report on it
        from partsight.core.errors import explained, is_missing_library

        if not is_missing_library(error):
            raise
        say(f"error: {explained(error)}", error=True)
        return BAD_INPUT
    except KeyboardInterrupt as interruption:
        _report(interruption, arguments)
        return INTERRUPTED
