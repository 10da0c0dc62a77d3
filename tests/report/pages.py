"""Write pages and open them."""

from playwright.sync_api import expect

from tests.report.runs import cli

expect.set_options(timeout=30_000)

HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}"


def page_of(source):
    file = source.parent / f"{source.name}.html"
    cli("report", source, "--html", file)
    return file.as_uri()


def visit(page, address, view=""):
    page.goto(f"{address}#{view}")
    expect(page.locator("html")).to_have_attribute("data-shown", f"#{view}")


def sticking_out(page):
    """Whatever is wider than the window, or has to be scrolled sideways, among the tables."""
    return page.evaluate(
        """[document.documentElement, ...document.querySelectorAll("#domains .scroll")]
        .filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.tagName)"""
    )
