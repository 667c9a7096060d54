"""What the README shows is real."""

import re

from tests.harness import ROOT

README = (ROOT / "README.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


def test_its_audit_is_the_start_of_cooldowns(home):
    [shown] = blocks("text")
    assert " ".join(shown.split()) in " ".join(home.cli("audit", "cooldown").stdout.split())


def test_its_guard_is_the_fixture_that_the_tests_run():
    [guard] = blocks("rust")
    assert guard in (ROOT / "fixtures/guests/bare-guard/src/lib.rs").read_text()


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {file}#{anchor}"
