function heavyTask() {
  return "heavy";
}
globalThis.loaded = true;
export { heavyTask };
