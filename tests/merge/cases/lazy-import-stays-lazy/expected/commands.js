export async function handleCommand(name) {
  if (name === "heavy") {
    const { heavyTask } = await import("./heavy-Cq41mZx8.js");
    return heavyTask();
  }
  return name;
}
