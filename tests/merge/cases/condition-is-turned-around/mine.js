export function accept(request, limit) {
  if (request.size > limit) {
    console.warn(request.size);
    request.reject("too large");
  } else {
    request.queue("accepted");
  }
  return request.id;
}
