export function accept(request, limit) {
  if (!request.isLarge) {
    request.queue("accepted");
  } else {
    request.reject("too large");
  }
  return request.id;
}
