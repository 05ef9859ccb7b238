const byId = id => document.getElementById(id);
const cards = [...document.querySelectorAll('#findings article')];
for (const key of ['level', 'kind'])
  for (const value of new Set(cards.map(card => card.dataset[key]))) byId(key).add(new Option(value, value));
function filter() {
  const words = byId('search').value.toLowerCase().split(/\s+/).filter(word => word);
  for (const card of cards) {
    const text = words.length ? card.textContent.toLowerCase() : '';
    card.hidden = !['level', 'kind'].every(key => !byId(key).value || byId(key).value == card.dataset[key])
      || !words.every(word => text.includes(word));
  }
  byId('shown').textContent = `${cards.filter(card => !card.hidden).length} of ${cards.length}`;
}
byId('filters').hidden = !cards.length;
for (const event of ['input', 'change']) byId('filters').addEventListener(event, filter);
filter();
