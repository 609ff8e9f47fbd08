// Searches embeddings by cosine similarity: one matrix product scores every pair, and topK keeps the best.
// Usage: node examples/nearest-neighbours.js
import * as cl from "clarray";

const [documents, dimensions, searches] = [50_000, 128, 64];
const dtype = "float32";
const random = cl.random.generator(1);
const embeddings = random.normal([documents, dimensions], { dtype });

// Each query is a document's embedding under as much noise as signal.
const sources = random.integers(0, documents, [searches]);
const queries = embeddings.take(sources, { axis: 0 }).add(random.normal([searches, dimensions], { dtype }));

// The transpose is read in place, and the divisions are done as the scores are stored.
const lengthsOf = (vectors) => cl.linalg.norm(vectors, { axis: 1 });
const scores = queries.matmul(embeddings.transpose()).div(lengthsOf(embeddings)).div(lengthsOf(queries).expandDims(1));
const { values, indices } = scores.topK(3);

const similarities = values.get(0).toArray();
const nearest = indices
  .get(0)
  .toArray()
  .map((index, rank) => `${index} (${similarities[rank].toFixed(2)})`);
console.log(`The first query came from document ${sources.get(0).item()}. Its nearest are ${nearest.join(", ")}.`);
console.log(`${indices.get(":", 0).eq(sources).sum().item()} of ${searches} queries find their own document first.`);
