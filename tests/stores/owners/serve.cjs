// Mem0's Node package, driven as serve.py drives the Python libraries, with stand-in models.
const { createHash } = require("node:crypto");
const { createInterface } = require("node:readline");
const { Memory } = require("mem0ai/oss");

async function withMemory(location, vectors, work) {
  const vectorStore = location.startsWith("postgresql")
    ? { provider: "pgvector", config: { connectionString: location, embeddingModelDims: 32 } }
    : { provider: "memory", config: { dbPath: location } };
  vectorStore.config.dimension = 32;
  // An entity's name has no vector among those given, so it gets one that no other name has.
  const embed = (text) =>
    vectors[text] ?? [...createHash("sha256").update(text).digest()].map((byte) => byte - 128);
  const embedder = { embedQuery: async (t) => embed(t), embedDocuments: async (ts) => ts.map(embed) };
  const memory = new Memory({
    vectorStore,
    embedder: { provider: "langchain", config: { model: embedder } },
    llm: { provider: "langchain", config: { model: { invoke() {} } } },
    disableHistory: true,
  });
  await memory._ensureInitialized();
  try {
    return await work(memory);
  } finally {
    for (const store of [memory.vectorStore, memory._entityStore].filter(Boolean)) {
      await (store.db ?? store).close();
    }
  }
}

const functions = {
  mem0_put: ({ location, rows }) =>
    withMemory(location, {}, async (memory) => {
      const payloads = rows.map(([, user_id, data]) => ({
        data,
        hash: createHash("md5").update(data).digest("hex"),
        createdAt: "2024-03-01T09:30:00.123Z",
        user_id,
      }));
      if (rows.length === 1) await memory.vectorStore.delete(rows[0][0]);
      await memory.vectorStore.insert(rows.map((r) => r[3]), rows.map((r) => r[0]), payloads);
    }),

  // Mem0's default way of writing, which is the one that links entities.
  mem0_remember: ({ location, user, text, vector }) =>
    withMemory(location, { [text]: vector }, async (memory) => {
      memory.llm.generateResponse = async () => JSON.stringify({ memory: [{ id: "0", text }] });
      return (await memory.add(text, { userId: user })).results[0].id;
    }),

  mem0_search: ({ location, user, text, vector }) =>
    withMemory(location, { [text]: vector }, async (memory) => {
      const found = await memory.search(text, { filters: { user_id: user }, threshold: 0 });
      return found.results.map((result) => result.memory);
    }),
};

(async () => {
  console.log = console.error;
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, options] = JSON.parse(line);
    process.stdout.write(JSON.stringify((await functions[name](options)) ?? null) + "\n");
  }
})();
