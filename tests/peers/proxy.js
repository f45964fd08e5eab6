// A forward proxy, for loopback alone. It prints each request that it passes on.
import http from "node:http";
import net from "node:net";

const proxy = http.createServer((request, response) => {
  const { port, pathname } = new URL(request.url);
  console.log(`${request.method} ${request.url}`);
  const { method, headers } = request;
  const onward = http.request({ host: "127.0.0.1", port, path: pathname, method, headers }, (answer) => {
    response.writeHead(answer.statusCode, answer.headers);
    answer.pipe(response);
  });
  request.pipe(onward.on("error", () => response.destroy()));
});
proxy.on("connect", (request, socket) => {
  console.log(`CONNECT ${request.url}`);
  const onward = net.connect(request.url.split(":").pop(), "127.0.0.1", () => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  for (const end of [socket, onward]) end.on("error", () => {});
});
proxy.listen(0);
