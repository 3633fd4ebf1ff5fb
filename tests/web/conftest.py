import pytest
from web_helpers import TOKENS, Operator, chromium, program, serving

# As tall a window as a 1366 x 768 screen leaves. With no GPU, a spinner would take a core from the work it waits for.
WINDOW = {"viewport": {"width": 1366, "height": 650}, "reduced_motion": "reduce"}


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "workspace"


@pytest.fixture(scope="session")
def address(workspace):
    with serving(workspace, "--max-upload-mb", 20) as address:
        yield address


@pytest.fixture
def client(address):
    with program(address, TOKENS[address]) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, which other tests must not find."""
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def idle_tab(browser, address):
    """A new window costs more than many a test, so tests open their tabs beside this one."""
    tab = browser.new_context(**WINDOW).new_page()
    tab.goto(address)
    return tab


@pytest.fixture
def open_tab():
    """No script may fail, and none may look beyond the server."""
    faults = []

    def opened(context, address):
        server = "/".join(address.split("/")[:3])
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(server) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept(dialog.default_value))
        page.request.get(f"{server}/?token={TOKENS[server]}")
        page.goto(address)
        return Operator(page)

    yield opened
    assert faults == []


@pytest.fixture
def visit(browser, open_tab):
    """Opens an address as another person, in a browser profile that has stored nothing."""
    contexts = []

    def visited(address, **options):
        contexts.append(browser.new_context(**WINDOW, **options))
        return open_tab(contexts[-1], address)

    yield visited
    for context in contexts:
        context.close()


@pytest.fixture
def user(idle_tab, open_tab, address):
    idle_tab.evaluate("localStorage.clear()")
    yield open_tab(idle_tab.context, address)
    for tab in idle_tab.context.pages:
        if tab is not idle_tab:
            tab.close()
