export function accept(request, limit) {
  if (request.isLarge) {
    request.reject("too large");
  } else {
    request.queue("accepted");
  }
  return request.id;
}
