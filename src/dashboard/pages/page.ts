import type { Nanos } from '../../base/time.ts';
import type { Key } from '../terminal/keys.ts';

export interface Room {
  readonly columns: number;
  readonly rows: number;
}

/** A row of the one table that drives the input, the hints and the help. */
export interface Binding {
  readonly keys: readonly Key[];
  /** A word or two: "logs". */
  readonly label: string;
  /** It changes the cluster, or could, so `-readonly` drops it. */
  readonly changes?: boolean;
  /** It is listed in the help, but not among the hints. */
  readonly quiet?: boolean;
  /** Its heading in the help, unless that is the page's title. */
  readonly group?: 'General' | 'Move' | 'Sort';
  /** A `UserError` that it throws is shown to the person. */
  readonly run: () => unknown;
}

export interface Drawing {
  /** Whatever does not fit the room is cut off. */
  readonly lines: readonly string[];
  /** Shown beside the breadcrumbs: "3/40 live". */
  readonly status?: string;
  /** When the passing of time alone will change it. */
  readonly redrawAt?: Nanos;
}

/** What fills the screen below the header. Pages form a stack: Enter opens one, and Esc closes it. */
export interface Page {
  /** Its breadcrumb. */
  readonly title: string;
  /** Its hints get a second line on a narrow screen. */
  readonly hasManyKeys?: boolean;
  /** The keys that work now. Of two bindings for one key the first counts, and a page's come before the general ones. */
  bindings(): readonly Binding[];
  draw(room: Room, now: Nanos): Drawing;
  /** All of it as plain text, for when there is no terminal. It throws if it could not be read. */
  print?(now: Nanos): string;
  /** Ends whatever it follows. */
  close?(): void;
}
