// Sends events to Kafka, 50 at a time, and prints what that took: node batched-kafkajs.js BROKERS TOPIC FILE WARM_UP COUNT
import { readFileSync } from 'node:fs';
import kafkajs from 'kafkajs';

const BATCH = 50;

const [brokers, topic, file, warmUp, count] = process.argv.slice(2);
const events = readFileSync(file, 'utf8').trim().split('\n');
const producer = new kafkajs.Kafka({ brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING }).producer({
  idempotent: true,
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
});

async function send(total) {
  for (let sent = 0; sent < total; sent += BATCH) {
    const indexes = Array.from({ length: Math.min(BATCH, total - sent) }, (_, index) => (sent + index) % events.length);
    await producer.send({
      topic,
      acks: -1,
      messages: indexes.map((index) => ({ key: `${index}`, value: events[index] })),
    });
  }
}

await producer.connect();
await send(Number(warmUp));
const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
await send(Number(count));
const { user, system } = process.cpuUsage(cpuBefore);
console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, cpuSeconds: (user + system) / 1e6 }));
await producer.disconnect();
