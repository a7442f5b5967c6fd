export function accept(request) {
  if (request.size < 100) {
    request.reject("too large");
  } else {
    request.queue("accepted");
  }
  return request.id;
}
