export async function readProps(key, sealed) {
  let props = {};
  if (sealed !== "") {
    const text = await key.decrypt(sealed, "base64");
    props = JSON.parse(text);
  }
  console.debug("read the properties");
  return props;
}
