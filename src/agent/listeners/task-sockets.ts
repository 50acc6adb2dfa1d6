import type { ServerLink } from '../../runtime/server-link.ts';

type Serve = ServerLink['serveTaskApi'];

/**
 * A task's socket is the one descriptor that it costs the agent. Together they may take half of what there are:
 * with none left, the agent could start no task and take no request, not even one to stop some.
 */
export function rationingSockets(serve: Serve, openFileLimit: number): Serve {
  const most = Math.floor(openFileLimit / 2);
  const holders = new Set<string>();
  return async (path) => {
    if (holders.size >= most) {
      const why = `${most} tasks have a socket, and the agent may open only ${openFileLimit} files`;
      throw new Error(`${why}; start it with a higher "ulimit -n"`);
    }
    holders.add(path);
    try {
      const listener = await serve(path);
      return {
        async close() {
          holders.delete(path);
          await listener.close();
        },
      };
    } catch (error) {
      holders.delete(path);
      throw error;
    }
  };
}
