"""The ways in which a program is published. A build is a package with one or more outputs."""

import hashlib
import json
from dataclasses import asdict, dataclass

MODERN = "es2022"
PER_FILE_TOOLS = ("tsc", "swc")


@dataclass(frozen=True)
class Output:
    """One runnable form of the whole program, in a folder of its own."""

    tool: str
    format: str = "esm"
    target: str = MODERN
    minifier: str | None = None  # "terser", "swc", or "own" for the bundler's
    keeps_names: bool = False  # rolldown's minifier then mangles only the locals
    chunks: bool = True  # False: a lazily imported module is in the same file, and starts lazily
    folder: str = "dist"

    @property
    def ending(self):
        # A compiler leaves `./a.js` as it is in imports, so there a package.json gives the format.
        return ".cjs" if self.format == "cjs" and self.tool not in PER_FILE_TOOLS else ".js"

    @property
    def entry(self):
        return f"{self.folder}/index{self.ending}"

    @property
    def inlines(self):
        """The sorts of definition whose names may be gone from the places that use them."""
        if self.minifier:
            return {"import", "constant", "function"}
        return {"import"} if self.tool in PER_FILE_TOOLS else {"import", "constant"}


# The first output is the one that a person would edit by hand.
BUILDS = {
    "esbuild-esm": [Output("esbuild")],
    "esbuild-cjs": [Output("esbuild", "cjs", chunks=False)],
    "esbuild-min": [Output("esbuild", minifier="own", chunks=False)],
    "esbuild-lowered": [Output("esbuild", "cjs", "es2016", chunks=False)],
    "rolldown-esm": [Output("rolldown")],
    "rolldown-cjs": [Output("rolldown", "cjs")],
    "rolldown-min": [Output("rolldown", minifier="own")],
    "rollup-esm": [Output("rollup")],
    "rollup-cjs": [Output("rollup", "cjs")],
    "rollup-terser": [Output("rollup", minifier="terser")],
    "rollup-swc-min": [Output("rollup", "cjs", minifier="swc")],
    "webpack-esm": [Output("webpack")],
    "webpack-cjs": [Output("webpack", "cjs")],
    "webpack-terser": [Output("webpack", "cjs", minifier="terser")],
    "tsc-esm": [Output("tsc")],
    "tsc-cjs": [Output("tsc", "cjs")],
    "tsc-lowered": [Output("tsc", "cjs", "es2016")],
    "swc-cjs": [Output("swc", "cjs")],
    "swc-lowered": [Output("swc", "cjs", "es5")],
    "tsc-dual": [Output("tsc", folder="dist/esm"), Output("tsc", "cjs", folder="dist/cjs")],
    "tsc-dual-es2019": [
        Output("tsc", target="es2019", folder="dist/esm"),
        Output("tsc", "cjs", "es2019", folder="dist/cjs"),
    ],
    "rolldown-twin": [
        Output("rolldown"),
        Output("rolldown", minifier="own", chunks=False, folder="dist/min"),
    ],
    # The shape of openclaw's chunks and its worker.
    "rolldown-worker": [
        Output("rolldown-1.0"),
        Output(
            "rolldown-1.0", minifier="own", keeps_names=True, chunks=False, folder="dist/worker"
        ),
    ],
    "esbuild-twin": [
        Output("esbuild", chunks=False),
        Output("esbuild", minifier="own", chunks=False, folder="dist/min"),
    ],
    "lib-cjs-min": [
        Output("tsc", folder="lib"),
        Output("rollup", "cjs", folder="dist/node"),
        Output("rollup", minifier="terser", folder="dist/browser"),
    ],
    "modern-and-lowered": [
        Output("rollup", folder="dist/modern"),
        Output("esbuild", "cjs", "es2016", "own", chunks=False, folder="dist/legacy"),
    ],
    "tsc-modern-and-es5": [
        Output("tsc", folder="dist/modern"),
        Output("tsc", "cjs", "es5", folder="dist/es5"),
    ],
    # The shape of axios. For rollup, an older target means Babel.
    "lib-and-babel": [
        Output("tsc", folder="lib"),
        Output("rollup", "cjs", "es5", chunks=False, folder="dist/es5"),
        Output("rollup", "cjs", "es5", "terser", chunks=False, folder="dist/min"),
    ],
}


def is_lowered(build):
    return any(output.target != MODERN for output in BUILDS[build])


def entries_of(build):
    return [output.entry for output in BUILDS[build]]


def manifest(program, version):
    keys = {"name": program, "version": version, "type": "module"}
    return json.dumps(keys | {"devDependencies": {"@babel/core": "^7.28.0"}}, indent=2) + "\n"


def build_output(toolchain, source, output, version):
    # Chunks get other names in each release, as with real hashes. An edit does not rename them.
    chunk_hash = hashlib.sha256(version.encode()).hexdigest()[:8]
    options = asdict(output) | {"ending": output.ending, "hash": chunk_hash}
    files = dict(toolchain.build(source, options))
    if output.format == "cjs" and output.ending == ".js":
        files["package.json"] = '{"type": "commonjs"}\n'
    return {f"{output.folder}/{name}": text for name, text in files.items()}


def build_package(toolchain, program, source, build, version):
    files = {"package.json": manifest(program, version)}
    for output in BUILDS[build]:
        files |= build_output(toolchain, source, output, version)
    return files
