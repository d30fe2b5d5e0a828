// Only the default export has CompressionCodecs.
import kafkajs from 'kafkajs';
import ConsumerGroup from 'kafkajs/src/consumer/consumerGroup.js';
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

// A resumed partition is fetched only once the long poll of the others has ended, so keep that short while one is paused.
const POLL_WHILE_PAUSED_MS = 50;
const fetchFrom = ConsumerGroup.prototype.fetch;
ConsumerGroup.prototype.fetch = function (this: ConsumerGroup, nodeId: string): Promise<unknown> {
  this.longPollMs ??= this.maxWaitTime;
  this.maxWaitTime = this.paused().length > 0 ? POLL_WHILE_PAUSED_MS : this.longPollMs;
  return fetchFrom.call(this, nodeId);
};

export { kafkajs };
