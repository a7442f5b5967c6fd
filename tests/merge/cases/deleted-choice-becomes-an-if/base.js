export async function readProps(key, sealed) {
  const text = sealed === "" ? "{}" : await key.decrypt(sealed, "base64");
  console.debug("read the properties");
  return JSON.parse(text);
}
