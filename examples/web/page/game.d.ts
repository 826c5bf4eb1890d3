// What the Rust side gives the page: the classes of demo.rs and client.rs, and the JSON of side.rs.

type Pose = [place: [x: number, y: number], angle: number];

interface Piece {
  player: number | null;
  isFixed: boolean;
  isLeftOut: boolean;
  size: number[];
  pose: Pose;
  past: Pose | null;
}

interface Sight {
  status: string;
  own: number | null;
  bodies: Piece[];
  score: [number, number];
  predicted: number;
  rollbacks: number[];
  milliseconds: number;
  agreed: number | null;
  desyncs: string[];
  digest: [tick: number, digest: string] | null;
}

declare function wasm_bindgen(options: { module_or_path: Uint8Array }): Promise<unknown>;

declare namespace wasm_bindgen {
  class Game {
    set_focus(isOn: boolean): void;
    steer(x: number, y: number, dashes: boolean): void;
    make_fault(): void;
    update(milliseconds: number): string;
    free(): void;
  }

  class Demo extends Game {
    set_link(lag: number, loss: number): void;
  }

  class Client extends Game {
    receive(packet: Uint8Array): void;
    packet(): Uint8Array<ArrayBuffer> | undefined;
    replay(): Uint8Array<ArrayBuffer>;
  }
}
