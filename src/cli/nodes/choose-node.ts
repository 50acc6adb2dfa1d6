import type { NodeStub } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import { ask, nothingChanged } from '../prompt.ts';

/** Asks until the answer is the number, name or id of one of the nodes, as they were listed. No answer is a refusal. */
export async function chooseNode(question: string, nodes: readonly NodeStub[]): Promise<NodeStub> {
  for (let prompt = question; ; prompt = 'Give its number or name, or nothing to leave:') {
    const answer = await ask(`${prompt} [1-${nodes.length}]`);
    if (!answer) throw nothingChanged();
    const [chosen, another] = nodes.filter(({ ID, Name }, at) =>
      [String(at + 1), Name, ID, shortId(ID)].includes(answer),
    );
    if (chosen && !another) return chosen;
  }
}
