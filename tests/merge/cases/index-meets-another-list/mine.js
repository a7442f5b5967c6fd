export function chooseTarget(settings, wanted) {
  const targets = settings.map((setting) => setting.target);
  let chosen = targets[settings.findIndex((each) => each.isApp)];
  if (wanted && targets.includes(wanted)) chosen = wanted;
  return chosen;
}
