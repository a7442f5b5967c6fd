"""A bundle has no file for a module that a change starts to load with `import()`.

const { Rate } = await import("./tax.js");    becomes    await Promise.resolve({ Rate: Rate$tax })
"""

import re

from patcher.authoring.backport.parts import CannotCarry
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.deriving.draft import acts_on_load
from patcher.authoring.deriving.links import all_exports

_LATE = re.compile(rb"""(?:\{([\w$\s,:]*)\}\s*=\s*await\s+)?(import\(\s*["'](\.[^"']+)["']\s*\))""")


def without_new_late_imports(
    old: SourceBundle, new: SourceBundle, path: str, shipped: Shipped
) -> bytes:
    """Raises CannotCarry."""
    code, imports = new.read(path), dict[str, None]()
    known = {found[3] for found in _LATE.finditer(old.read(path))}

    def loaded_at_once(found: re.Match[bytes]) -> bytes:
        specifier = found[3].decode()
        target = new.target(path, specifier)
        if found[3] in known or target in (None, path) or target in shipped.counterparts:
            return found[0]
        assert target
        if acts_on_load(new, target, deep=False):
            raise CannotCarry(f"it loads {target} late, which acts as it loads")
        taken = re.findall(r"(?:^|,)\s*([\w$]+)", found[1].decode()) if found[1] else None
        names = {n: f"{n}$late" for n in taken or sorted(all_exports(new, target))}
        for name, local in names.items():
            imports[f'import {{ {name} as {local} }} from "{specifier}";\n'] = None
        pairs = ", ".join(f"{name}: {local}" for name, local in names.items())
        return found[0].replace(found[2], f"Promise.resolve({{ {pairs} }})".encode())

    code = _LATE.sub(loaded_at_once, code)
    return code + b"\n" + "".join(imports).encode() if imports else code
