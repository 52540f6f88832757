"""The tutorials' commands run, and print what the pages show.

A block with a title is a file. In a `console` block, a line after `$ ` is a command, and the lines below it are its
output, where `...` stands for any lines. Any other Python block is a script. A command that ends in `&` is a
server, which prints the lines below it and runs until the page ends. It gets a free port in place of 8000.
"""

import math
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import write

TOP = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
HOW_TO = ("repeat-a-result", "sweep-a-setting", "tell-what-changed")  # those that need no file of the reader's
PAGES = [*sorted(TOP.glob("docs/tutorials/*.md")), *(TOP / f"docs/how-to/{name}.md" for name in HOW_TO)]
NUMBER = re.compile(r"(\d+\.\d+)")


def is_alike(shown, printed):
    """Decimals may differ a little, as another version of a library rounds otherwise."""
    ours, theirs = (NUMBER.split(" ".join(line.split())) for line in (shown, printed))
    if ours[::2] != theirs[::2]:
        return False
    pairs = zip(ours[1::2], theirs[1::2], strict=True)
    return all(math.isclose(float(first), float(second), rel_tol=0.01, abs_tol=1e-4) for first, second in pairs)


def shows(shown, printed):
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(shows(shown[1:], printed[start:]) for start in range(len(printed) + 1))
    return bool(printed) and is_alike(shown[0], printed[0]) and shows(shown[1:], printed[1:])


def test_the_comparison_can_fail():
    assert shows(["a 0.500", "...", "z"], ["a  0.501", "b", "z"])
    assert not shows(["a 0.500", "..."], ["a 0.520"]) and not shows(["a"], ["a", "b"]) and not shows(["n 10"], ["n 11"])


@pytest.fixture
def servers():
    started = []
    yield started
    for server in started:
        with server:
            server.terminate()


def with_free_port(text):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return re.sub(r"(--port |127\.0\.0\.1:)8000", rf"\g<1>{probe.getsockname()[1]}", text)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_tutorial(page, real, servers):
    Path("corpora").symlink_to(real("clinc150").parent)  # so that there is nothing to download
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    commands = 0
    for language, title, content in BLOCK.findall(with_free_port(page.read_text(encoding="utf-8"))):
        if title:
            write(title, content)
        elif language == "python":
            subprocess.run([sys.executable, "-c", content], env=environment, check=True)
        elif language == "console":
            for step in re.split(r"^\$ ", content, flags=re.MULTILINE)[1:]:
                command, *shown = step.splitlines()
                if setting := re.fullmatch(r"export (\w+)=(\S+)", command):
                    environment[setting[1]] = setting[2]
                    continue
                merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                if command.endswith(" &"):
                    servers.append(subprocess.Popen(shlex.split(command)[:-1], env=environment, text=True, **merged))
                    for line in shown:
                        printed = servers[-1].stdout.readline()
                        assert printed.startswith(line.removesuffix("...")), f"$ {command}\n{printed}"
                    continue
                ran = subprocess.run(command, shell=True, env=environment, text=True, **merged)
                assert ran.returncode == 0, ran.stdout
                assert not shown or shows(shown, ran.stdout.splitlines()), f"$ {command}\n{ran.stdout}"
                commands += 1
    assert commands
