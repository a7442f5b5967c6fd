export function accept(request, limit) {
  if (request.size > limit) {
    request.reject("too large");
  } else {
    request.queue("accepted");
  }
  return request.id;
}
