export interface Context {
  data: any;
  parent?: Context;
  lookup(path: string): any;
  push(data: unknown): Context;
}

const FORBIDDEN = ["__proto__", "constructor"];

function Context(this: Context, data: unknown, parent?: Context) {
  this.data = data;
  this.parent = parent;
}

Context.prototype.push = function (this: Context, data: unknown): Context {
  return createContext(data, this);
};

Context.prototype.lookup = function (this: Context, path: string) {
  if (path === ".") return this.data;
  const keys = path.split(".");
  scopes: for (let scope: Context | undefined = this; scope; scope = scope!.parent) {
    let value = scope.data;
    for (const key of keys) {
      if (FORBIDDEN.indexOf(key) !== -1) {
        console.warn("refusing to read a property", key);
        break scopes;
      }
      value = value?.[key];
      if (value === undefined) continue scopes;
    }
    return typeof value === "function" ? value.call(scope.data) : value;
  }
  return undefined;
};

export function createContext(data: unknown, parent?: Context): Context {
  return new (Context as any)(data, parent);
}
