"""Linking ES modules into one script."""

import json
import re
import shutil
import subprocess

import pytest

from relulab.kit import assets

MODULES = {
    "count.js": 'const name = "count";\nexport const seen = [name];\nexport function add(word) { seen.push(word); }',
    "parts/one.js": 'import { add } from "../count.js";\nconst name = "one";\nadd(name);\nexport class One {}\n',
    "main.js": 'import {\n  add,\n  seen,\n} from "./count.js";\nimport { One } from "./parts/one.js";\n'
    'const name = "main";\nadd(name);\nadd(One.name);\nexport { seen };\n',
}


def written(folder, modules):
    for name, code in modules.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(code)
    return folder / "main.js"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_linked_modules_do_what_node_makes_of_them(tmp_path):
    main = written(tmp_path, MODULES | {"package.json": '{"type": "module"}'})

    def exported(expression):
        code = f"console.log(JSON.stringify({expression}))"
        return json.loads(subprocess.check_output(["node", "--input-type=module"], input=code, text=True))

    by_node = exported(f"await import({json.dumps(main.as_uri())})")
    assert exported(assets.linked(main)) == by_node == {"seen": ["count", "one", "main", "One"]}


@pytest.mark.parametrize("line", ["export default 1;", "export let a = 1;", 'import a from "./a.js";'])
def test_a_form_that_cannot_be_linked_is_refused(tmp_path, line):
    with pytest.raises(SyntaxError, match=r"main\.js may use only named imports"):
        assets.linked(written(tmp_path, {"main.js": line}))


def test_a_package_brings_its_own_style_and_script(monkeypatch, tmp_path):
    shutil.copytree(assets.KIT, tmp_path / "kit", ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    (tmp_path / "lab").mkdir()
    written(
        tmp_path / "lab", {"web/own.js": "const mine = 1;", "web/own.css": "/* why */\n.rl .mine {\n  top: 0;\n}\n"}
    )
    monkeypatch.setattr(assets, "KIT", tmp_path / "kit")
    assert assets.style.__wrapped__().endswith("} .rl .mine { top: 0; }")
    assert "const mine = 1;" in assets.script(tmp_path / "kit" / "scripts" / "marimo.js")


def test_safari_is_given_its_prefix_and_every_colour():
    style = assets.style()
    assert style.count(" user-select:") == style.count("-webkit-user-select:") > 0
    light = re.findall(r"(--[\w-]+): light-dark\((#\w+),", style)
    fallback = style[style.index("@supports not (color: light-dark") :].partition("}")[0]
    assert light and light == re.findall(r"(--[\w-]+): (#\w+);", fallback)
