// What the instance answers, as far as the page reads it.

export interface Info {
  name: string;
  pid: number;
  epoch: number;
  tick: number;
  paused: boolean;
  speed: number | "max";
  fps: number;
  entities: number;
  fault: Fault | null;
  program: { name: string; revision: number } | null;
}

export interface Fault {
  tick: number;
  system: string;
  entity?: number;
  message: string;
}

export interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  enum?: string[];
  format?: string;
  properties?: Record<string, Schema>;
  items?: Schema;
  maxItems?: number;
}

export type Components = Record<string, any>;

export interface EntityList {
  total: number;
  entities: { entity: number; components: Components }[];
}

export type Control = Button | Slider;

export interface Button {
  kind: "button";
  entity: number;
  label: string;
}

export interface Slider {
  kind: "slider";
  entity: number;
  label: string;
  value: number;
  min: number;
  max: number;
}

export interface Stat {
  count: number;
  min?: number;
  max?: number;
  mean?: number;
  bins?: number[];
  below?: number;
  above?: number;
  values?: Record<string, number>;
  other_values?: number;
  /** Only of a resource's field, for which the page makes one. */
  value?: number;
}

export interface Legend {
  field: string;
  keys: { value: string | number | boolean; color: string }[];
}

export interface Perf {
  frame_ms: { avg: number; p99: number; max: number };
  systems: { name: string; avg_ms: number }[];
  contacts: number;
  late_ticks: number;
  hud: boolean;
}

export interface Box {
  min: number[];
  max: number[];
}

export interface Program {
  name: string;
  source: string;
}

export interface Example extends Program {
  about: string;
}

/** Lines and columns start at 1, and `end_column` is one past the last. */
export interface Diagnostic {
  line: number;
  column: number;
  end_column: number;
  message: string;
  help?: string;
}
