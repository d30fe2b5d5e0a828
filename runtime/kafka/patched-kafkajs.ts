// Only the default export has CompressionCodecs.
import kafkajs from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import { readGzip, readLz4, readSnappy, readZstd, writeGzip } from './codecs.ts';

// kafkajs knows only gzip, and one batch in another codec would stop its partition for good.
const { CompressionCodecs, CompressionTypes } = kafkajs;
CompressionCodecs[CompressionTypes.Snappy] = (): object => ({ decompress: readSnappy });
CompressionCodecs[CompressionTypes.LZ4] = (): object => ({ decompress: readLz4 });
CompressionCodecs[CompressionTypes.ZSTD] = (): object => ({ decompress: readZstd });
CompressionCodecs[CompressionTypes.GZIP] = (): object => ({ compress: writeGzip, decompress: readGzip });

// With nothing queued, kafkajs sets a negative timeout again and again: a 1 ms spin, and a warning on Node 24.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: RequestQueue): void {
  if (this.pending.length > 0 || this.throttledUntil > Date.now()) scheduleCheck.call(this);
};

export { kafkajs };
