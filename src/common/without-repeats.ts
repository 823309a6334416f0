/** For a loop that meets the same fault at every turn: what lasts is told once. */
export function withoutRepeats<News extends Error | string>(tell: (news: News) => void): (news: News) => undefined {
  let last = "";
  return (news) => {
    const words = typeof news === "string" ? news : news.message;
    if (words !== last) tell(news);
    last = words;
  };
}
