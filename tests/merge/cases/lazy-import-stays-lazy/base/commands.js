export async function handleCommand(name) {
  return name;
}
