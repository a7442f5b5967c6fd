// A program's source, with its syntax trees and its types.
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const PROGRAMS = path.join(__dirname, "../programs");
const AMBIENT = path.join(PROGRAMS, "node.d.ts");
const CONFIG = JSON.parse(fs.readFileSync(path.join(PROGRAMS, "tsconfig.json"), "utf8"));
const OPTIONS = ts.convertCompilerOptionsFromJson(CONFIG.compilerOptions, PROGRAMS).options;

// Parsing the standard library takes far longer than checking a program does.
const libraries = new Map();

const parse = (name, text) => ts.createSourceFile(name, text, ts.ScriptTarget.ES2022, true);

function descendants(node, found = []) {
  found.push(node);
  ts.forEachChild(node, (child) => void descendants(child, found));
  return found;
}

class Project {
  // Edits are not checked strictly, or no guard against a missing value could be taken out.
  constructor(source, strict = false) {
    const options = { ...OPTIONS, strict };
    const own = new Map(
      Object.entries(source).map(([name, text]) => [`/${name}`, parse(`/${name}`, text)]),
    );
    const host = {
      ...ts.createCompilerHost(options),
      directoryExists: () => true,
      fileExists: (name) => own.has(name),
      getSourceFile(name) {
        if (own.has(name)) return own.get(name);
        if (!libraries.has(name)) libraries.set(name, parse(name, fs.readFileSync(name, "utf8")));
        return libraries.get(name);
      },
    };
    this.program = ts.createProgram([...own.keys(), AMBIENT], options, host);
    this.checker = this.program.getTypeChecker();
    this.files = [...own.values()];
    this.entry = own.get("/src/index.ts");
    this.nodes = this.files.flatMap((file) => descendants(file));
  }

  errors() {
    const { program } = this;
    const problems = this.files.flatMap((file) => [
      ...program.getSyntacticDiagnostics(file),
      ...program.getSemanticDiagnostics(file),
    ]);
    return problems.map((each) => ts.flattenDiagnosticMessageText(each.messageText, " "));
  }

  // "number", "string", "boolean", "array", "function", "void" or "other"
  sortOf(type) {
    if (type.flags & ts.TypeFlags.EnumLike) return "other";
    if (type.flags & ts.TypeFlags.NumberLike) return "number";
    if (type.flags & ts.TypeFlags.StringLike) return "string";
    if (type.flags & ts.TypeFlags.BooleanLike) return "boolean";
    if (type.flags & ts.TypeFlags.Void) return "void";
    if (this.checker.isArrayType(type)) return "array";
    return type.getCallSignatures().length || type.getConstructSignatures().length
      ? "function"
      : "other";
  }

  sortAt(node) {
    return this.sortOf(this.checker.getTypeAtLocation(node));
  }

  // What a symbol stands for, as { text, type, sort }, where `text` is how code refers to it.
  valueOf(symbol, node, text = symbol.name) {
    const type = this.checker.getTypeOfSymbolAtLocation(symbol, node);
    return { text, type, sort: this.sortOf(type) };
  }

  // The program's own variables, functions and fields of `this` that code at `node` can read.
  valuesAt(node) {
    const meaning = ts.SymbolFlags.Variable | ts.SymbolFlags.Function | ts.SymbolFlags.Alias;
    const values = [];
    for (const symbol of this.checker.getSymbolsInScope(node, meaning)) {
      const declaration = symbol.declarations?.[0];
      if (declaration?.getSourceFile() !== node.getSourceFile() || symbol.name === "this") continue;
      if (
        declaration.isTypeOnly ||
        declaration.parent.isTypeOnly ||
        ts.isExportSpecifier(declaration)
      )
        continue;
      const whole = ts.findAncestor(
        declaration,
        (each) => !ts.isBindingElement(each) && !ts.isBindingName(each),
      );
      if (ts.isVariableDeclaration(whole) && whole.end > node.getStart()) continue;
      const isLocal = Boolean(ts.findAncestor(declaration.parent, ts.isFunctionLike));
      values.push({ ...this.valueOf(symbol, node), isLocal });
    }
    const owner = ts.getThisContainer(node, false, false);
    if (ts.isClassLike(owner.parent ?? owner) && !ts.isStatic(owner)) {
      for (const field of owner.parent.members.filter(ts.isPropertyDeclaration)) {
        if (ts.isStatic(field)) continue;
        values.push({
          ...this.valueOf(field.symbol, node, `this.${field.name.text}`),
          isLocal: true,
        });
      }
    }
    return values;
  }

  exportsOf(file) {
    const symbols = this.checker.getExportsOfModule(file.symbol);
    const values = symbols.filter(
      (each) => each.flags & (ts.SymbolFlags.Value | ts.SymbolFlags.Alias),
    );
    return values.map((symbol) => this.valueOf(symbol, file));
  }
}

// Several edits are tried on one source, and an edited source is checked and then edited again.
const KEPT_PROJECTS = 16;
const projects = new Map();

function projectOf(source) {
  const key = JSON.stringify(source);
  const project = projects.get(key) ?? new Project(source);
  projects.delete(key);
  projects.set(key, project);
  if (projects.size > KEPT_PROJECTS) projects.delete(projects.keys().next().value);
  return project;
}

module.exports = { Project, projectOf, descendants, parse };
