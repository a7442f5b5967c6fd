export function chooseTarget(settings, wanted) {
  const allTargets = settings.map((setting) => setting.target);
  let chosen = allTargets[1];
  if (wanted && allTargets.includes(wanted)) chosen = wanted;
  return chosen;
}
