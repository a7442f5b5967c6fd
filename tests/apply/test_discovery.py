"""Finding installs and Node under real sudo. The tests share a box; each has its own package."""

import re
import shutil

import pytest

from tests.support import served
from tests.support.box import booted
from tests.support.deployment import Deployment

pytestmark = pytest.mark.real
PLACES = [
    ("npm", "/usr/local/lib/node_modules/NAME"),
    ("bun", "/home/op/.bun/install/global/node_modules/NAME"),
    ("yarn", "/home/op/.config/yarn/global/node_modules/NAME"),
    ("nvm", "/home/op/.nvm/versions/node/v22.1.0/lib/node_modules/NAME"),
    ("fnm", "/home/op/.local/share/fnm/node-versions/v22/installation/lib/node_modules/NAME"),
    ("volta", "/home/op/.volta/tools/image/packages/NAME/lib/node_modules/NAME"),
    ("Homebrew", "/opt/homebrew/opt/NAME-cli/libexec/lib/node_modules/NAME"),
    ("Docker", "/app"),
]


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with booted(tmp_path_factory.mktemp("box")) as machine:
        machine.op("mkdir -p .config/systemd/user")
        yield machine


@pytest.fixture
def name(request):
    return re.sub(r"\W|_", "-", request.node.name.lower()).strip("-")[-40:].strip("-")


def found(box, name, before="sudo"):
    report = box.report(f"{before} patcher --package {name}")
    return report["package"]["root"], report["found_by"]


def spy_node(box, path):
    """A Node of the ordinary user's that notes who runs it."""
    real = shutil.which("node")
    box.write(path, f'#!/bin/sh\nid -un >> "$0.users"\nexec {real} "$@"\n')
    box.op(f"chmod +x {path}")


@pytest.mark.parametrize(("manager", "place"), PLACES, ids=[manager for manager, _ in PLACES])
def test_known_places_are_under_the_home_of_whoever_ran_sudo(box, name, manager, place):
    place = place.replace("NAME", name)
    served.unpacked(box.path(place), name=name)
    box.root("chown -R op:op /home/op")
    assert found(box, name) == (place, f"the copy in {manager}'s usual place")


def test_a_prefix_from_npmrc(box, name):
    host = Deployment(box, "/home/op/my tools", name).install("2030.1.0")
    box.write("/home/op/.npmrc", "\ufefffund=false\r\nprefix = ~/my tools\r\n")
    assert found(box, name)[0] == host.root


def test_several_need_a_service_or_root_to_decide(box, name):
    assert "No install" in box.op(f"patcher --package {name}", code=2)
    mine = Deployment(box, "/home/op/odd", name).install("2030.1.0")
    on_path = "PATH=/home/op/odd/bin:$PATH"
    assert found(box, name, on_path) == (mine.root, "the copy on PATH")

    roots = Deployment(box, name=name).install("2030.2.0")
    listing = box.op(f"{on_path} patcher --apply --package {name}", code=2)
    assert all(part in listing for part in (mine.root, roots.root, "2030.2.0", "--root"))

    mine.serve(name, 7010)
    assert found(box, name) == (mine.root, f"the copy that {name}.service runs")


@pytest.mark.parametrize(
    ("port", "command", "more"),
    [
        (7021, "/usr/bin/env NAME", "Environment=PATH=%h/far/bin:/usr/bin"),
        (7022, "/usr/bin/node NAME.mjs", "WorkingDirectory=%h/far/lib/node_modules/NAME"),
        (7023, "/bin/sh -c 'exec node $0 \"$@\"' ${APP}", "Environment=APP=%h/far/bin/NAME"),
    ],
    ids=["env", "relative", "shell"],
)
def test_ways_that_a_unit_names_its_program(box, name, port, command, more):
    host = Deployment(box, "/home/op/far", name).install("2030.1.0")
    host.serve(name, port, command.replace("NAME", name), more=more.replace("NAME", name))
    assert found(box, name) == (host.root, f"the copy that {name}.service runs")


def test_root_runs_the_services_own_node_as_its_user(box, name):
    host, node = Deployment(box, name=name).install("2030.1.0"), "/home/op/private/node"
    spy_node(box, node)
    host.serve(name, 7030, f"{node} {host.root}/{name}.mjs")
    box.op(f"rm {node}.users")
    report = box.report(f"sudo patcher --apply --package {name} {host.patch('greet')}")
    assert report["node"] == {"path": node, "found_by": f"the one that {name}.service runs"}
    assert set(box.op(f"cat {node}.users").split()) == {"op"}


def test_with_no_service_the_node_beside_the_install_is_used(box, name):
    host = Deployment(box, "/home/op/.nvm/versions/node/v24.0.0", name).install("2030.1.0")
    spy_node(box, f"{host.prefix}/bin/node")
    printed = box.op(f"sudo patcher --package {name} {host.patch('greet')}")
    assert f"{host.prefix}/bin/node" in printed
    assert "beside the install" in printed
    assert set(box.op(f"cat {host.prefix}/bin/node.users").split()) == {"op"}
