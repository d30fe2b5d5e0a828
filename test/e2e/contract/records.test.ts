import { describe, expect, it } from 'vitest';
import { openFixture, unique } from './fixture.ts';

const { bot, newTable, newPipeline } = await openFixture();

const timestamp = 1_700_000_000_000;
const RANGE = `startTs=${timestamp - 10}&endTs=${timestamp + 10}`;

describe('profiles', () => {
  it('makes no version, and always offers another page', async () => {
    const { path, fqn, read } = await newTable();
    await bot.put(`${path}/tableProfile`, { tableProfile: { timestamp } });
    expect((await read()).version).toBe(0.1);
    expect((await bot.get(`/tables/${fqn}/tableProfile?${RANGE}`)).paging.after).toBeTruthy();
  });

  it.each([
    ['a time in seconds', { tableProfile: { timestamp: timestamp / 1000 } }],
    ['an unknown column', { columnProfile: [{ name: 'missing', timestamp }] }],
    ['a row count beyond 32 bits', { systemProfile: [{ timestamp, operation: 'INSERT', rowsAffected: 2 ** 31 }] }],
  ])('refuses %s', async (_, extra) => {
    const { path } = await newTable();
    expect((await bot.send('PUT', `${path}/tableProfile`, { tableProfile: { timestamp }, ...extra })).status).toBe(400);
  });
});

describe('pipeline statuses', () => {
  const status = { timestamp, executionStatus: 'Successful', taskStatus: [] };

  it('lists the newest first', async () => {
    const path = `/pipelines/${(await newPipeline()).fullyQualifiedName}/status`;
    for (const time of [timestamp, timestamp - 1]) await bot.put(path, { ...status, timestamp: time });
    expect((await bot.get(`${path}?${RANGE}`)).data).toMatchObject([{ timestamp }, { timestamp: timestamp - 1 }]);
  });

  it.each([
    ['an unknown task', { taskStatus: [{ name: 'missing', executionStatus: 'Failed' }] }, 400],
    ['a running state', { executionStatus: 'Running' }, 400],
    ['no task statuses', { taskStatus: undefined }, 500],
  ])('refuses a status with %s', async (_, extra, expected) => {
    const { fullyQualifiedName } = await newPipeline({ tasks: [{ name: 'load' }] });
    const answer = await bot.send('PUT', `/pipelines/${fullyQualifiedName}/status`, { ...status, ...extra });
    expect(answer.status).toBe(expected);
  });
});

describe('test cases', async () => {
  const { name: testDefinition } = await bot.put('/dataQuality/testDefinitions', {
    name: unique('notNull'),
    description: 'Text',
    entityType: 'COLUMN',
    testPlatforms: ['Other'],
    parameterDefinition: [],
  });
  const caseOn = (link: string) => ({ name: 'not.null', testDefinition, entityLink: `<#E::table::${link}>` });

  it('gives the table a suite that counts as a child', async () => {
    const { fqn, path } = await newTable();
    const testCase = await bot.put('/dataQuality/testCases', caseOn(`${fqn}::columns::id`));

    expect((await bot.get(`${path}?fields=testSuite`)).testSuite.fullyQualifiedName).toBe(`${fqn}.testSuite`);
    expect((await bot.send('DELETE', path)).status).toBe(400);
    await bot.delete(`${path}?recursive=true`);
    expect(await bot.get(`/dataQuality/testCases/${testCase.id}`)).toBeUndefined();
  });

  it('refuses a case without its column, or with a parameter that the definition lacks', async () => {
    const { fqn } = await newTable();
    const statusOf = async (body: object) => (await bot.send('PUT', '/dataQuality/testCases', body)).status;

    expect(await statusOf(caseOn(fqn))).toBe(400);
    expect(await statusOf(caseOn(`${fqn}::columns::missing`))).toBe(400);
    expect(await statusOf({ ...caseOn(`${fqn}::columns::id`), parameterValues: [{ name: 'x', value: '1' }] })).toBe(
      400,
    );
    expect(await statusOf(caseOn(`${fqn}x::columns::id`))).toBe(404);
  });

  it('refuses a repeated result, but not an older one', async () => {
    const { fqn } = await newTable();
    const { fullyQualifiedName } = await bot.put('/dataQuality/testCases', caseOn(`${fqn}::columns::id`));
    const path = `/dataQuality/testCases/testCaseResults/${encodeURIComponent(fullyQualifiedName)}`;
    const result = { timestamp, testCaseStatus: 'Success', testResultValue: [] };
    await bot.post(path, result);
    await bot.post(path, { ...result, timestamp: timestamp - 1, testCaseStatus: 'Failed' });

    expect((await bot.send('POST', path, result)).status).toBe(409);
    expect((await bot.get(`${path}?${RANGE}`)).data).toHaveLength(2);
  });
});
