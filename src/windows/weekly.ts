/** A change window that recurs. One that ends at or before its start runs past midnight. */
export interface WeeklyWindow {
  /** The days on which it opens: 1 is Monday, 7 is Sunday. */
  days: number[];
  /** `HH:MM` */
  from: string;
  to: string;
  /** An IANA zone. */
  zone: string;
}
