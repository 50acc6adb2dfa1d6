import JobAction from './job/action.ts';

/** Nomad's short form. */
export default class Action extends JobAction {
  static override hidden = true;
}
