export function accept(request, limit) {
  if (request.size <= limit) {
    request.queue("accepted");
  } else {
    request.reject("too large");
  }
  return request.id;
}
