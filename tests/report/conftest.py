import pytest

from tests.support.browser import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Every test that uses it also proves a clean console and no request."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
    yield page
    page.close()
    assert trouble == []
