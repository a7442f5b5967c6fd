export async function handleCommand(name) {
  if (name === "heavy") {
    const { heavyTask } = await import("./heavy-B7xQ2k9Z.js");
    return heavyTask();
  }
  return name;
}
