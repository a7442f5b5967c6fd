export function chooseTarget(settings, wanted) {
  const appTargets = settings.filter((setting) => setting.isApp).map((setting) => setting.target);
  let chosen = appTargets[0];
  if (wanted && appTargets.includes(wanted)) chosen = wanted;
  return chosen;
}
