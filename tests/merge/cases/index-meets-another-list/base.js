export function chooseTarget(settings, wanted) {
  const targets = settings.map((setting) => setting.target);
  let chosen = targets[0];
  if (wanted && targets.includes(wanted)) chosen = wanted;
  return chosen;
}
