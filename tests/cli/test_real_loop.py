"""A real upgrade's conflict, repaired in a pnpm project. `make loop` runs the slower ones."""

import shlex

import pytest

from tests.support.editor import advice
from tests.support.managers import Site, serving_registry
from tests.support.releases import unpack

pytestmark = pytest.mark.real

NAME = "react-native-svg-transformer"
USUAL, OURS = "metro-react-native-babel-transformer", "our-transformer"
ASK = f"""node -e 'require("{NAME}").transform({{ filename: "a.js" }}).then(console.log)'"""


def test_a_conflict_in_a_pnpm_project(editor, tmp_path):
    with serving_registry() as registry:
        stand_ins = (USUAL, OURS, "@svgr/core", "path-dirname")
        for name in stand_ins:
            registry.publish(name, "1.0.0", {"index.js": f"exports.transform = () => {name!r};\n"})
        for version in ("1.1.0", "1.3.0"):
            code = (unpack(version, tmp_path / version, NAME) / "index.js").read_text()
            needs = dict.fromkeys(stand_ins, "1.0.0")
            registry.publish(NAME, version, {"index.js": code}, dependencies=needs)
        site = Site(tmp_path / "site", "pnpm-10", registry)
        site.environment["EDITOR"] = editor.command
        site.write("package.json", {"name": "site", "dependencies": {NAME: "1.1.0"}})
        site.run("install")

        def as_advised(text, start):
            return site.sh(shlex.join(["patcher", *advice(text, start)]))

        editor.will((f'require("{USUAL}")', f'require("{OURS}")'))
        as_advised(site.sh("patcher edit transformer index.js --project ."), "patcher --apply")
        assert site.sh(ASK).strip() == OURS

        site.run(f"add {NAME}@1.3.0")
        drifted = site.sh("patcher --apply --project .", ok=False)
        editor.will((f'require("{USUAL}")', f'require("{OURS}")'), takes="theirs")
        as_advised(as_advised(drifted, "patcher rebase"), "patcher --apply")
        assert "<<<<<<<" in editor.opened
        assert site.sh(ASK).strip() == OURS

        site.sh(f"rm -r node_modules; pnpm add {NAME}@1.1.0")
        assert site.sh(ASK).strip() == USUAL
        site.sh("patcher --apply --project .")
        assert site.sh(ASK).strip() == OURS
