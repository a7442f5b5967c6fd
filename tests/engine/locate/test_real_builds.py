"""One hand edit of a real package, called through `import` and through `require`."""

import shutil

import pytest

from tests.support.cli import report
from tests.support.packages import node
from tests.support.releases import node_tools

pytestmark = pytest.mark.real

PACKAGES = ("axios@1.23.0", "ioredis@5.11.1", "@modelcontextprotocol/sdk@1.32.3")
SDK = "@modelcontextprotocol/sdk"


def install(tmp_path, name):
    """A copy of the package, beside links to all that it needs."""
    shared, modules = node_tools("several-builds", *PACKAGES), tmp_path / "node_modules"
    shutil.copytree(shared / name, modules / name, symlinks=True)
    for other in shared.iterdir():
        if not (modules / other.name).exists():
            (modules / other.name).symlink_to(other)
    return modules / name


def patch_by_hand(root, file, old, new):
    original = (root / file).read_text()
    assert original.count(old) == 1
    (saved := root.parent / "original.js").write_text(original)
    (root / file).write_text(original.replace(old, new))
    place = ["--root", root, "--patches", root.parent / "patches"]
    report("new", "fix", "--from", root / file, "--original", saved, *place)
    return report("--apply", "--only", "fix", *place)


def answers(tmp_path, specifier, call):
    (script := tmp_path / "call.cjs").write_text(
        f"const show = (m) => console.log({call});\n"
        f"show(require('{specifier}')); import('{specifier}').then(show);"
    )
    return node(script).split("\n")


def test_axios_has_source_bundles_and_builds_for_older_targets(tmp_path):
    root = install(tmp_path, "axios")
    edit = "lib/helpers/combineURLs.js", "    return baseURL;", "    return baseURL + '/index';"
    files = patch_by_hand(root, *edit)["files"]
    builds = [str(path.relative_to(root)) for path in root.glob("dist/**/*js")]
    assert sorted(files) == sorted(builds)
    call = "m.default.getUri({ baseURL: 'http://a', url: '' })"
    for specifier in ("axios", *(root / build for build in builds if "esm" not in build)):
        script = tmp_path / "build.cjs"
        if specifier != "axios":  # under a name that `require` takes
            specifier = shutil.copy(specifier, script)
        assert answers(tmp_path, specifier, call) == ["http://a/index"] * 2


def test_ioredis_is_compiled_to_commonjs_file_by_file(tmp_path):
    root = install(tmp_path, "ioredis")
    patch_by_hand(
        root, "built/utils/index.js", "return { port: url };", "return { port: +url + 1 };"
    )
    call = "new m.default('7000', { lazyConnect: true }).options.port"
    assert answers(tmp_path, "ioredis", call) == ["7001"] * 2


def test_the_sdk_is_compiled_once_for_each(tmp_path):
    root = install(tmp_path, SDK)
    edit = "resourceURL.hash = '';", "resourceURL.hash = resourceURL.search = '';"
    patch_by_hand(root, "dist/esm/shared/auth-utils.js", *edit)
    call = "m.resourceUrlFromServerUrl('http://a/b?c#d').href"
    assert answers(tmp_path, f"{SDK}/shared/auth-utils.js", call) == ["http://a/b"] * 2
