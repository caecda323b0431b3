// The benchmark's job in promptfoo: one strict request per document, and a score for each.
const { readFileSync } = require('node:fs');

const schema = JSON.parse(readFileSync('schema.json', 'utf8'));
const rows = readFileSync('docs.jsonl', 'utf8').trimEnd().split('\n').map((row) => JSON.parse(row));

const shareOfFieldsRight = `
const answer = typeof output === 'string' ? JSON.parse(output) : { ...output };
answer.term = answer.term.number + ' ' + answer.term.unit;
const same = Object.entries(context.vars.label).map(([name, value]) => String(answer[name]) === String(value));
return { pass: true, score: same.filter(Boolean).length / same.length, reason: 'scored' };`;

module.exports = {
  sharing: false,
  prompts: [
    JSON.stringify([
      { role: 'system', content: 'Extract the fields from the document.' },
      { role: 'user', content: '{{text}}' },
    ]),
  ],
  providers: [
    {
      id: 'openai:chat:gpt-4o',
      config: {
        apiBaseUrl: process.env.OPENAI_BASE_URL,
        response_format: { type: 'json_schema', json_schema: { name: 'extract', strict: true, schema } },
      },
    },
  ],
  defaultTest: { assert: [{ type: 'javascript', value: shareOfFieldsRight }] },
  tests: rows.map(({ id, text, ...label }) => ({ description: id, vars: { text, label } })),
};
