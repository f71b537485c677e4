// node compile.mjs PYODIDE_FOLDER ZIP_FILE replaces the Python files in the zip file with their bytecode.

import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, archive] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${folder}/pyodide.mjs`));
const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } }); // without the columns that tracebacks point at

pyodide.FS.writeFile("source.zip", readFileSync(archive));
pyodide.runPython(`
import py_compile, zipfile

with zipfile.ZipFile("source.zip") as source, zipfile.ZipFile("bytecode.zip", "w") as bytecode:
    for name in source.namelist():
        py_compile.compile(
            source.extract(name),
            "module.pyc",
            dfile=name,
            doraise=True,
            optimize=1 if name.startswith("relulab/") else 2,  # 2 drops docstrings, which dataclasses are slow to make up
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,  # unpacking changes the files' dates
        )
        bytecode.write("module.pyc", name + "c")
`);
writeFileSync(archive, pyodide.FS.readFile("bytecode.zip"));
