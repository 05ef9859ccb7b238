"""Runs each recipe in docs/jq.md, and compares what it prints with what the page shows."""
import re
import subprocess

import pytest

from helpers.command import ROOT
from reports import ON_PATH

PAGE = (ROOT / "docs" / "jq.md").read_text()
SETUP, = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
RECIPES = re.findall(r"## (.*)\n\n```console\n\$ (.*\n(?:    .*\n)*)([^`]*)```", PAGE)


def shell(script, folder):
    return subprocess.run(["bash", "-c", script], cwd=folder, env=ON_PATH, capture_output=True, text=True)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    (folder / "fixtures").symlink_to(ROOT / "fixtures")
    shell(SETUP, folder)
    return folder


def test_no_recipe_is_overlooked():
    assert len(RECIPES) == PAGE.count("```console") > 0


@pytest.mark.parametrize("title, command, shown", RECIPES, ids=[recipe[0] for recipe in RECIPES])
def test_recipe(reports, program, title, command, shown):
    program("jq")
    assert shown and shell(command, reports).stdout == shown
