// An empty function on faas-js-runtime: node empty-function.cjs FOLDER_OF_THE_RUNTIME
const { createRequire } = require('node:module');
const { Server } = require('node:net');

// The runtime listens on every interface, and has no setting for that.
const { listen } = Server.prototype;
Server.prototype.listen = function ({ port }, ...rest) {
  return listen.call(this, { port, host: '127.0.0.1' }, ...rest);
};

const { start } = createRequire(`${process.argv[2]}/`)('faas-js-runtime');
start(() => {}, { port: Number(process.env.PORT) });
