declare module 'lz4js' {
  const lz4: { decompress(frame: Uint8Array): Uint8Array };
  export default lz4;
}

declare module 'snappyjs' {
  const snappy: { uncompress(block: Buffer, maxLength?: number): Buffer };
  export default snappy;
}

declare module 'kafkajs/src/network/requestQueue/index.js' {
  export default class RequestQueue {
    pending: unknown[];
    throttledUntil: number;
    scheduleCheckPendingRequests(): void;
  }
}

declare module 'kafkajs/src/consumer/consumerGroup.js' {
  export default class ConsumerGroup {
    maxWaitTime: number;
    /** Added by our patch: `maxWaitTime` as it was configured. */
    longPollMs?: number;
    paused(): { topic: string; partitions: number[] }[];
    fetch(nodeId: string): Promise<unknown>;
  }
}
