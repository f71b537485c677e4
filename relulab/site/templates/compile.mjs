// node compile.mjs PYODIDE_FOLDER ZIP_FILE replaces the Python files in the zip file with their bytecode.

import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, archive] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${folder}/pyodide.mjs`));
const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } }); // without the columns that tracebacks point at

pyodide.FS.writeFile("source.zip", readFileSync(archive));
pyodide.runPython(`
import py_compile, site, zipfile

with zipfile.ZipFile("source.zip") as source, zipfile.ZipFile("bytecode.zip", "w") as bytecode:
    for name in source.namelist():
        is_ours = name.startswith("relulab/")
        py_compile.compile(
            source.extract(name),
            "module.pyc",
            dfile=f"{site.getsitepackages()[0]}/{name}" if is_ours else name,  # where a page finds a function's source
            doraise=True,
            optimize=1 if is_ours else 2,  # 2 drops docstrings, which dataclasses are slow to make up
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,  # unpacking changes the files' dates
        )
        bytecode.write("module.pyc", name + "c")
`);
writeFileSync(archive, pyodide.FS.readFile("bytecode.zip"));
