export interface Options {
  host: string | URL;
  port: number;
  path: string;
  timeout?: number;
}
